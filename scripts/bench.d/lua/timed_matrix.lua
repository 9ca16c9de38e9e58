local SIZE = 330
local a, product = {}, {}
for i = 1, SIZE do
  a[i] = {}
  for j = 1, SIZE do a[i][j] = (i - j) / SIZE end
end
for i = 1, SIZE do
  local row = {}
  for j = 1, SIZE do
    local sum = 0.0
    for k = 1, SIZE do sum = sum + a[i][k] * a[k][j] end
    row[j] = sum
  end
  product[i] = row
end
