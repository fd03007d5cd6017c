qty: 10
