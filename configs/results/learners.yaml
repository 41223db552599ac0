title: recurrent-ppo beside RecurrentPPO
place: 81
about: |
  Both have the same envs, encoder, memory size, minibatches and epochs. A time is that of training
  until the policy solves 90 % of the validation starts.
commands:
  - herding speed --parts learners --learning-seeds 3
