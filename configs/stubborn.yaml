# Three sheep hardly mind the dog. Everything else is as in ddpg.yaml.
scenario: stubborn
