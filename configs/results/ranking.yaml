title: From solved to open
place: 0
about: |
  The ranking covers every scenario that has a dog, and each case of the studies below. It follows
  from every shipped policy that can run there, which `Policies` counts. They race: whichever has
  failed on the fewest starts meets more, until one has met them all. So no other could do better,
  though several may do as well.

  A scenario counts as solved from a success of 99 %, and as nearly solved from 90 %. A rule is a
  policy that was not trained, and does not read the true state. The best of many policies is partly
  lucky, so its success on other starts may be a little lower.
ranks: {article: 20, driver-evader: 20, netlogo-hawk: 5, predator: 5}
