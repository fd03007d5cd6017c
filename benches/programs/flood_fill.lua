-- Breadth-first search over a grid that top-level functions share. Argument: how many searches of a 200 × 200 maze.
local SIDE, STEPS, seed, open = 200, {{0, 1}, {1, 0}, {0, -1}, {-1, 0}}, 29, {}
for y = 1, SIDE do
  local row = {}
  for x = 1, SIDE do
    seed = seed * 48271 % 2147483647
    row[x] = seed % 10 < 8
  end
  open[y] = row
end

local function farthest(x, y)
  local distance = {}
  for i = 1, SIDE * (SIDE + 1) do distance[i] = -1 end
  distance[y * SIDE + x] = 0
  local queue, head, best = {{x, y}}, 1, 0
  while head <= #queue do
    local cell = queue[head]
    local cx, cy = cell[1], cell[2]
    head = head + 1
    best = distance[cy * SIDE + cx]
    for i = 1, #STEPS do
      local step = STEPS[i]
      local nx, ny = cx + step[1], cy + step[2]
      if nx >= 1 and nx <= SIDE and ny >= 1 and ny <= SIDE and open[ny][nx] and distance[ny * SIDE + nx] < 0 then
        distance[ny * SIDE + nx] = best + 1
        queue[#queue + 1] = {nx, ny}
      end
    end
  end
  return best
end
local total = 0
for i = 0, tonumber(arg[1]) - 1 do total = total + farthest(i * 7 % SIDE + 1, i * 13 % SIDE + 1) end
print(total)
