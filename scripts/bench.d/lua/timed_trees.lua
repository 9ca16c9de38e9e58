local function grow(depth)
  if depth == 0 then return {} end
  return {left = grow(depth - 1), right = grow(depth - 1)}
end

local function size(tree)
  return tree.left and 1 + size(tree.left) + size(tree.right) or 1
end

for _ = 1, 400 do assert(size(grow(12)) == 8191) end
