-- Sorting in place, with `while` loops and swaps. Argument: how many numbers.
local floor = math.floor
local function sort(items, low, high)
  if low >= high then return end
  local pivot = items[floor((low + high) / 2)]
  local i, j = low, high
  while i <= j do
    while items[i] < pivot do i = i + 1 end
    while items[j] > pivot do j = j - 1 end
    if i <= j then
      items[i], items[j] = items[j], items[i]
      i, j = i + 1, j - 1
    end
  end
  sort(items, low, j)
  sort(items, i, high)
end

local numbers, seed = {}, 5
for i = 1, tonumber(arg[1]) do
  seed = seed * 48271 % 2147483647
  numbers[i] = seed % 1000000
end
sort(numbers, 1, #numbers)
local check = 0
for i = 1, #numbers do check = (check * 31 + numbers[i]) % 1000000007 end
print(string.format("%d", check))
