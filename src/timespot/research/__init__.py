"""Training and scoring on benchmarks. Nothing else imports this package when it loads."""
