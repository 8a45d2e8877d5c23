environments:                # The first is the default.
  dev:
    variables:
      landing: landing       # Pipelines read this as {{ vars.landing }}.
