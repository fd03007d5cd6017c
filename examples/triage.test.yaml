# 6 March 2025 was a Thursday.

- name: an outage on the business plan has half an hour
  input: {id: 1041, opened: "2025-03-06T09:12:00Z", plan: business, subject: API is down in Frankfurt}
  value: {id: 1041, team: operations, due: "2025-03-06T09:42:00Z"}

- name: operations work at weekends
  input: {id: 1044, opened: "2025-03-08T09:00:00Z", subject: Timeout on login}
  value: {id: 1044, team: operations, due: "2025-03-08T13:00:00Z"}

- name: billing waits for Monday, on the customer's clock
  input: {id: 1042, opened: "2025-03-06T10:40:00+01:00", subject: Charged twice for March}
  value: {id: 1042, team: billing, due: "2025-03-10T10:40:00+01:00"}

- name: all else goes to support
  input: {id: 1043, opened: "2025-03-07T18:05:00Z", plan: business, subject: "How do I export a report?"}
  value: {id: 1043, team: support, due: "2025-03-10T02:05:00Z"}
  max_cost: 50k
