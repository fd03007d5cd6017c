-- Deciding requests by roles, labels and lists of grants. Argument: passes over 300 requests.
local seed = 17
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below + 1
end

local verbs = {"get", "list", "create", "delete"}
local kinds = {"pod", "secret", "job", "node", "volume"}
local teams = {"web", "data", "infra"}
local grants = {
  viewer = {{verbs = {"get", "list"}, kind = "any"}},
  editor = {{verbs = {"get", "list", "create"}, kind = "pod"}, {verbs = {"create", "delete"}, kind = "job"}},
  keeper = {{verbs = {"get"}, kind = "secret"}, {verbs = {"get", "create", "delete"}, kind = "volume"}},
}
local roles = {"viewer", "editor", "keeper"}

local function new_request()
  local user = {team = teams[random(3)], roles = {roles[random(3)], roles[random(3)]}}
  local labels = random(4) == 1 and {team = teams[random(3)], frozen = true} or {team = teams[random(3)]}
  return {user = user, verb = verbs[random(4)], object = {kind = kinds[random(5)], labels = labels}}
end

local function any(items, test)
  for i = 1, #items do
    if test(items[i]) then return true end
  end
  return false
end

local function contains(items, wanted)
  for i = 1, #items do
    if items[i] == wanted then return true end
  end
  return false
end

local function permits(grant, verb, kind)
  return (grant.kind == "any" or grant.kind == kind) and contains(grant.verbs, verb)
end

local function decide(request)
  local user, verb, object = request.user, request.verb, request.object
  if object.labels.frozen and verb ~= "get" then return "frozen" end
  if object.kind == "secret" and object.labels.team ~= user.team then return "foreign" end
  local allowed = any(user.roles, function(role)
    return any(grants[role], function(grant) return permits(grant, verb, object.kind) end)
  end)
  return allowed and "allowed" or "denied"
end

local requests = {}
for i = 1, 300 do requests[i] = new_request() end
local tally = {allowed = 0, denied = 0, frozen = 0, foreign = 0}
for _ = 1, tonumber(arg[1]) do
  for i = 1, #requests do
    local verdict = decide(requests[i])
    tally[verdict] = tally[verdict] + 1
  end
end
print(string.format("%d %d %d %d", tally.allowed, tally.denied, tally.frozen, tally.foreign))
