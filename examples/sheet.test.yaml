- name: a bill, and three mistakes
  input_file: sheet.json
  value:
    {A1: Tea, B1: 3, C1: 4.5, D1: 13.5,
     A2: Kettle, B2: 1, C2: 39.99, D2: 39.99,
     A3: Total, D3: 49.49,
     A4: Rebate, D4: 4.00,
     A5: Mistakes, B5: "#ERROR: arithmetic", C5: "#ERROR: value", D5: "#ERROR: the formula ends too soon"}
  max_cost: 200k

- name: a cell may use a later one, and an empty one is zero
  input: {A1: "=-B1 + Z9", B1: "=SUM(2, 3) * 2", C1: "=IF(B1 < 5, 1, 2)"}
  value: {A1: -10, B1: 10, C1: 2}

- name: a formula that makes no sense says why
  input: {A1: "=1 2", A2: "=(1 2", A3: "=*", A4: "=AVG(1)", A5: "=B1:B2", A6: "=SUM(B1:2)"}
  value:
    A1: "#ERROR: unexpected 2"
    A2: "#ERROR: expected )"
    A3: "#ERROR: unexpected *"
    A4: "#ERROR: no function AVG takes 1 arguments"
    A5: "#ERROR: an area needs a function around it"
    A6: "#ERROR: 2 is no cell"
