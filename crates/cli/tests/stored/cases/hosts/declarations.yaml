functions:
  stock: {parameters: [sku], price: 1000}
globals:
  plan:
