-- Grouping rows by a made key, and ranking the groups. Argument: passes over 2,000 rows.
local seed = 41
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below
end

local regions = {"north", "south", "east", "west"}
local rows = {}
for i = 1, 2000 do rows[i] = {region = regions[random(4) + 1], month = random(12) + 1, cents = random(10000)} end

local check = 0
for pass = 0, tonumber(arg[1]) - 1 do
  local groups = {}
  for i = 1, #rows do
    local row = rows[i]
    if row.cents >= pass % 1000 then
      local key = row.region .. "-" .. row.month
      local group = groups[key]
      if group then
        group.rows = group.rows + 1
        group.cents = group.cents + row.cents
      else
        groups[key] = {rows = 1, cents = row.cents}
      end
    end
  end
  local means = {}
  for _, group in pairs(groups) do means[#means + 1] = math.floor(group.cents / group.rows) end
  table.sort(means)
  check = check + means[1] + means[#means]
end
print(string.format("%d", check))
