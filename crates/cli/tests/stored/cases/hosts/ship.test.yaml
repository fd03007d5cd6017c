- name: replies are found by their arguments
  input: [mug, pot]
  globals: {plan: gold}
  replies:
    - {function: stock, arguments: [pot], value: 2}
    - {function: stock, arguments: [mug], value: 1}
  value: {plan: gold, counts: [1, 2]}

- name: or else in order, and a global is not kept
  input: [mug, pot]
  replies:
    - {function: stock, value: 7}
    - {function: stock, error: stale, data: {left: 3}}
  value: {plan: null, counts: [7, 3]}

- name: a failure that nothing catches
  input: [mug]
  replies: [{function: stock, error: down}]
  error: host

- name: a journal
  journal: ship.journal
  value: {plan: plain, counts: [4, 0]}
