# Every key, and each way to write it.
- name: a value, with its keys in any order and its numbers of any type
  input: {qty: 10}
  value: &bulk
    1: 2025-01-31T00:00:00Z
    share: 0.1
    third: 3.3333333333333333333333333333
    fee: 0.0
  max_cost: 5000
- {name: an input in JSON, input_file: ten.json, value: *bulk, max_cost: 5k}
- {name: an input in YAML, input_file: ten.yaml, value: *bulk, output: ""}
- name: output
  input: {qty: 7}
  output: |
    lucky
    seven
- {name: output without its last line end, input: {qty: 7}, output: "lucky\nseven"}
- {name: an error, input: {qty: 0}, error: assert}
- {name: what is thrown, input: {qty: 101}, error: thrown, value: {reason: too many}}
- {name: "no input, which the schema refuses", error: input}
- input: {qty: 1}
