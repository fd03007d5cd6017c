-- Tables of tables of floats, multiplied. Argument: the side of the matrices.
local function matrix(side, scale)
  local rows = {}
  for i = 0, side - 1 do
    local row = {}
    for j = 0, side - 1 do row[j + 1] = (i - j) * (i + j) * scale end
    rows[i + 1] = row
  end
  return rows
end

local function multiply(a, b, side)
  local product = {}
  for i = 1, side do
    local left, row = a[i], {}
    for j = 1, side do
      local sum = 0.0
      for k = 1, side do sum = sum + left[k] * b[k][j] end
      row[j] = sum
    end
    product[i] = row
  end
  return product
end

local side = tonumber(arg[1])
local product = multiply(matrix(side, 0.001), matrix(side, 0.002), side)
print(string.format("%.3f", product[2][side - 1]))
