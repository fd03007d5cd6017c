-- Applying events to accounts, chosen by their fields. Argument: passes over 1,000 events.
local seed = 31
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below
end

local function new_event()
  local account, form = random(50) + 1, random(5)
  if form <= 1 then return {type = "deposit", account = account, amount = random(500)} end
  if form == 2 then return {type = "withdraw", account = account, amount = random(700)} end
  if form == 3 then return {type = "transfer", account = account, amount = random(300), to = random(50) + 1} end
  return {type = "lock", account = account, on = random(3) == 0}
end

local accounts = {}
for i = 1, 50 do accounts[i] = {balance = 0, locked = false, refused = 0} end
local function apply(event)
  local account, kind, amount = accounts[event.account], event.type, event.amount
  if kind == "lock" then
    account.locked = event.on
  elseif kind == "deposit" then
    account.balance = account.balance + amount
  elseif account.locked or amount > account.balance then
    account.refused = account.refused + 1
  elseif kind == "transfer" then
    account.balance = account.balance - amount
    local other = accounts[event.to]
    other.balance = other.balance + amount
  else
    account.balance = account.balance - amount
  end
end

local events = {}
for i = 1, 1000 do events[i] = new_event() end
for _ = 1, tonumber(arg[1]) do
  for i = 1, #events do apply(events[i]) end
end
local balance, refused = 0, 0
for i = 1, #accounts do balance, refused = balance + accounts[i].balance, refused + accounts[i].refused end
print(string.format("%d %d", balance, refused))
