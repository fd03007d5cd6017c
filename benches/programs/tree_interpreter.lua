-- Evaluating a tree of tables by their kind. Argument: how many times.
local seed = 17
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below
end

local function grow(depth)
  if depth == 0 then
    if random(2) == 0 then return {kind = "number", value = random(100)} end
    return {kind = "variable", name = ({"x", "y"})[random(2) + 1]}
  end
  local choice = random(4)
  if choice == 0 then return {kind = "add", left = grow(depth - 1), right = grow(depth - 1)} end
  if choice == 1 then return {kind = "multiply", left = grow(depth - 1), right = grow(depth - 1)} end
  if choice == 2 then return {kind = "negate", operand = grow(depth - 1)} end
  return {kind = "choose", test = grow(depth - 1), left = grow(depth - 1), right = grow(depth - 1)}
end

local function evaluate(node, names)
  local kind = node.kind
  if kind == "number" then return node.value
  elseif kind == "variable" then return names[node.name]
  elseif kind == "add" then return (evaluate(node.left, names) + evaluate(node.right, names)) % 10007
  elseif kind == "multiply" then return evaluate(node.left, names) * evaluate(node.right, names) % 10007
  elseif kind == "negate" then return -evaluate(node.operand, names)
  elseif evaluate(node.test, names) % 2 == 0 then return evaluate(node.left, names)
  else return evaluate(node.right, names) end
end

local tree, total = grow(10), 0
for i = 0, tonumber(arg[1]) - 1 do total = total + evaluate(tree, {x = i, y = i % 7}) end
print(string.format("%d", total))
