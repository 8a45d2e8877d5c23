"""Where the engine differs from Spark, by kind."""
