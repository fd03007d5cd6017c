# What discount.toll takes.
#   tollgate run examples/discount.toll --input examples/order.json --schema examples/order.schema.yaml
type: object
required: [customer, items]
properties:
  customer:
    type: object
    required: [tier, orders]
    properties:
      id: {type: integer}
      tier: {enum: [gold, silver, basic]}
      orders: {type: integer, minimum: 0}
  voucher: {type: string, nullable: true}
  items:
    type: array
    items:
      type: object
      required: [sku, qty, price]
      properties:
        sku: {type: string}
        qty: {type: integer, minimum: 1, maximum: 99}
        price: {type: string, pattern: '^[0-9]{1,6}\.[0-9]{2}$'}
