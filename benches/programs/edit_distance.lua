-- Dynamic programming over the characters of two strings. Argument: their length.
local seed, min, byte = 23, math.min, string.byte
local function strand(length)
  local letters = {}
  for i = 1, length do
    seed = seed * 48271 % 2147483647
    letters[i] = ("acgt"):sub(seed % 4 + 1, seed % 4 + 1)
  end
  return table.concat(letters)
end

local function distance(a, b)
  local above = {}
  for j = 0, #b do above[j + 1] = j end
  for i = 1, #a do
    local row = {i}
    for j = 1, #b do
      local change = byte(a, i) == byte(b, j) and 0 or 1
      row[j + 1] = min(above[j] + change, above[j + 1] + 1, row[j] + 1)
    end
    above = row
  end
  return above[#above]
end
local length = tonumber(arg[1])
print(distance(strand(length), strand(length)))
