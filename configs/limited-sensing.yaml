# A dog that sees only part of the flock, with errors, and acts a step late.
sensing: {sight: 120, noise: 5, delay: 1}
