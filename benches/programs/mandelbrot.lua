-- Float arithmetic and comparisons in a `while` loop. Argument: the side of the picture.
local side, inside = tonumber(arg[1]), 0
for row = 0, side - 1 do
  local ci = 2.0 * row / side - 1.0
  for column = 0, side - 1 do
    local cr = 2.0 * column / side - 1.5
    local zr, zi, steps = 0.0, 0.0, 0
    while steps < 50 and zr * zr + zi * zi <= 4.0 do
      zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
      steps = steps + 1
    end
    if steps == 50 then inside = inside + 1 end
  end
end
print(inside)
