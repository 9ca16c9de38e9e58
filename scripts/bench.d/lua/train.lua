-- What the compiler's profile is made from: calls, tables, objects, strings and arithmetic.
local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function sieve(limit)
  local is_prime, count = {}, 0
  for i = 1, limit do is_prime[i] = true end
  for i = 2, limit do
    if is_prime[i] then
      count = count + 1
      for multiple = i * 2, limit, i do is_prime[multiple] = false end
    end
  end
  return count
end

local Vector = {}
Vector.__index = Vector
function Vector.new(x, y) return setmetatable({x = x, y = y}, Vector) end
function Vector:plus(other) return Vector.new(self.x + other.x * 0.5, self.y - other.y / 3) end

local function walk(steps)
  local at, step = Vector.new(0.0, 0.0), Vector.new(1.5, 2.5)
  for _ = 1, steps do
    at = at:plus(step)
    if at.x > 100 then at.x = math.sqrt(at.x) end
  end
end

local function count_words(count)
  local words, seen = {}, {}
  for i = 1, count do words[#words + 1] = "w" .. (i * 7919) % 1000 end
  for word in table.concat(words, " "):gmatch("%w+") do seen[word] = (seen[word] or 0) + word:byte(2) end
  local keys = {}
  for key in pairs(seen) do keys[#keys + 1] = key:sub(2) end
  table.sort(keys, function(a, b) return a < b end)
end

for _ = 1, 20 do
  fibonacci(29)
  sieve(800000)
  walk(300000)
  count_words(120000)
end
