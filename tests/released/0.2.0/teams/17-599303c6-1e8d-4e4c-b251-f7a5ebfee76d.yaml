format: 1
name: Reason and act
description: One agent chains two look-ups to answer a question that neither answers alone.
limits:
  max_model_calls: 8
nodes:
  assistant:
    description: Answers questions about the shop's products and their suppliers.
    prompt: >-
      You answer questions about a shop's products and their suppliers. You know nothing about them yourself, so
      work one step at a time: say in a sentence what you need to know next, call one tool, and read its result.


      look_up_product tells you who supplies a product. look_up_supplier tells you where that supplier is and how
      long it takes to deliver.


      Stop as soon as you can answer, and say which facts the answer rests on. If a look-up finds nothing, say so
      and do not guess.
    tools: [look_up_product, look_up_supplier]
tools:
  look_up_product:
    kind: python
    description: Gives a product's price and its supplier's code.
    parameters:
      type: object
      properties:
        product: {type: string, description: The product's name.}
      required: [product]
    repeatable: true
    code: |
      products = {
          "desk lamp": "The desk lamp costs 39 EUR and comes from supplier S-17.",
          "office chair": "The office chair costs 210 EUR and comes from supplier S-42.",
          "notebook": "The notebook costs 4 EUR and comes from supplier S-08.",
      }
      found = [facts for name, facts in products.items() if name in product.lower()]
      found[0] if found else "No such product. The products are: " + ", ".join(list(products))
  look_up_supplier:
    kind: python
    description: Gives a supplier's city and delivery time.
    parameters:
      type: object
      properties:
        supplier: {type: string, description: The supplier's code.}
      required: [supplier]
    repeatable: true
    code: |
      suppliers = {
          "S-17": "Supplier S-17 ships from Porto and delivers in 6 days.",
          "S-42": "Supplier S-42 ships from Gdansk and delivers in 12 days.",
          "S-08": "Supplier S-08 ships from Lyon and delivers in 3 days.",
      }
      found = [facts for code, facts in suppliers.items() if code in supplier.upper()]
      found[0] if found else "No such supplier. Look up the product first, to get its supplier's code."
