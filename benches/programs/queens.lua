-- Backtracking with an inner function that captures its boards. Argument: the side of the board.
local function solutions(side)
  local columns, rising, falling, found = {}, {}, {}, 0
  for i = 1, 2 * side do columns[i], rising[i], falling[i] = false, false, false end
  local function place(row)
    if row > side then
      found = found + 1
      return
    end
    for column = 1, side do
      if not columns[column] and not rising[row + column] and not falling[row - column + side] then
        columns[column] = true
        rising[row + column] = true
        falling[row - column + side] = true
        place(row + 1)
        columns[column] = false
        rising[row + column] = false
        falling[row - column + side] = false
      end
    end
  end
  place(1)
  return found
end
print(solutions(tonumber(arg[1])))
