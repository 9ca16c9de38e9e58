local SIZE = 10
local function is_free(rows, row, column)
  for other = 1, row - 1 do
    local taken = rows[other]
    if taken == column or taken - other == column - row or taken + other == column + row then return false end
  end
  return true
end

local function place(rows, row)
  if row > SIZE then return 1 end
  local count = 0
  for column = 1, SIZE do
    if is_free(rows, row, column) then
      rows[row] = column
      count = count + place(rows, row + 1)
    end
  end
  return count
end

for _ = 1, 3 do assert(place({}, 1) == 724) end
