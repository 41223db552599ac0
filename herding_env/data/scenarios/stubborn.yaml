# Three of the 30 sheep hardly mind the dog.
variation: {share: 0.1, wariness: 0.1}
