- name: the busiest route comes first, and a line that is no request is skipped
  input_file: requests.json
  value: {read: 8, skipped: 1}
  output: |
    route              count errors  median
    GET /orders/:id        4      0    21ms
    POST /orders           3      1   151ms
    GET /health            1      0     1ms

- name: an empty log has only the heading
  input: {lines: []}
  value: {read: 0, skipped: 0}
  output: route              count errors  median
