-- Dijkstra's algorithm with a binary heap of pairs, on 5,000 nodes. Argument: how many sources.
local NODES, seed, floor = 5000, 9, math.floor
local function random(below)
  seed = seed * 48271 % 2147483647
  return seed % below
end

local function push(heap, entry)
  local at = #heap + 1
  while at > 1 do
    local parent = floor(at / 2)
    if heap[parent][1] <= entry[1] then break end
    heap[at] = heap[parent]
    at = parent
  end
  heap[at] = entry
end

local function pop(heap)
  local size = #heap
  local top, last = heap[1], heap[size]
  heap[size] = nil
  size = size - 1
  if size == 0 then return top end
  local at = 1
  while true do
    local child = 2 * at
    if child > size then break end
    if child < size and heap[child + 1][1] < heap[child][1] then child = child + 1 end
    if last[1] <= heap[child][1] then break end
    heap[at] = heap[child]
    at = child
  end
  heap[at] = last
  return top
end

local edges = {}
for node = 1, NODES do
  local out = {}
  for i = 1, 6 do out[i] = {to = random(NODES) + 1, length = random(100) + 1} end
  edges[node] = out
end
local total = 0
for source = 1, tonumber(arg[1]) do
  local distance, heap = {[source] = 0}, {{0, source}}
  while #heap > 0 do
    local top = pop(heap)
    local far, node = top[1], top[2]
    if far <= distance[node] then
      total = total + far
      local out = edges[node]
      for i = 1, #out do
        local edge = out[i]
        local through = far + edge.length
        if through < (distance[edge.to] or 1000000000) then
          distance[edge.to] = through
          push(heap, {through, edge.to})
        end
      end
    end
  end
end
print(string.format("%d", total))
