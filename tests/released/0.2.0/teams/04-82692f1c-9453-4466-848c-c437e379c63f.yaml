name: shop
nodes:
  desk: {}
  stock: {}
  delivery: {}
edges:
  - {from: desk, to: stock}
  - {from: stock, to: delivery}
