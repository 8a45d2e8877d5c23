connections:
  erp: {type: database, url: "sqlite:///erp.db"}   # or postgresql://app:${ERP_PASSWORD}@host/erp

environments:                # The first is the default.
  dev:
    variables:
      landing: landing       # Pipelines read this as {{ vars.landing }}.
