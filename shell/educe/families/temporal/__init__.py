"""Models of time: HMMs, chains, words, Kalman filters and dynamic networks."""
