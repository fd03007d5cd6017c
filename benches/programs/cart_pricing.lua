-- Pricing carts of up to eight items, each into a new record. Argument: passes over 200 carts.
local floor, min = math.floor, math.min
local seed = 23
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below
end

local categories = {"books", "groceries", "electronics", "toys"}
local tiers = {"gold", "silver", "none"}
local carts = {}
for i = 1, 200 do
  local items = {}
  for j = 1, random(8) + 1 do
    items[j] = {category = categories[random(4) + 1], qty = random(12) + 1, cents = random(9000) + 100}
  end
  carts[i] = {tier = tiers[random(3) + 1], items = items}
end

local function sum(items, of)
  local total = 0
  for i = 1, #items do total = total + of(items[i]) end
  return total
end

local function any(items, test)
  for i = 1, #items do
    if test(items[i]) then return true end
  end
  return false
end

local function tax_percent(category)
  if category == "books" then return 0 elseif category == "groceries" then return 7 end
  return 19
end

local function price(cart)
  local net = sum(cart.items, function(item) return item.qty * item.cents end)
  local tax = sum(cart.items, function(item) return floor(item.qty * item.cents * tax_percent(item.category) / 100) end)
  local tier, percent = cart.tier, 0
  if tier == "gold" then
    percent = 15
  elseif tier == "silver" and any(cart.items, function(item) return item.qty >= 10 end) then
    percent = 10
  end
  local discount = min(floor(net * percent / 100), 20000)
  return {net = net, tax = tax, discount = discount, total = net + tax - discount}
end

local takings = 0
for _ = 1, tonumber(arg[1]) do
  for i = 1, #carts do takings = takings + price(carts[i]).total end
end
print(string.format("%.0f", takings))
