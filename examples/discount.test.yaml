# tollgate test examples/discount.toll

- name: silver in bulk, with a voucher
  input_file: order.json
  value: {subtotal: 145.40, discount: 19.54, shipping: 0.00, total: 125.86}
  max_cost: 1500

- name: silver pays shipping on a small order
  input:
    customer: {tier: silver, orders: 3}
    items: &mugs [{sku: mug-blue, qty: 2, price: "6.50"}]
  value: {subtotal: 13.00, discount: 0.65, shipping: 4.95, total: 17.30}

- name: gold gets 15 percent
  input:
    customer: {tier: gold, orders: 12}
    items: *mugs
  value: {subtotal: 13.00, discount: 1.95, shipping: 4.95, total: 16.00}

- name: a voucher takes off no more than the subtotal
  input:
    customer: {tier: basic, orders: 0}
    voucher: WELCOME
    items: [{sku: mug-blue, qty: 1, price: "6.50"}]
  value: {subtotal: 6.50, discount: 6.50, shipping: 4.95, total: 4.95}

- name: a price must be a number
  input:
    customer: {tier: basic, orders: 0}
    items: [{sku: mug-blue, qty: 1, price: free}]
  error: value
