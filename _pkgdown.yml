destination: site

template:
  bootstrap: 5

reference:
  - title: Choose rows to label
    contents: [select_rows, select_rows_chunked, active_lm, active_fit]
  - title: Fit through wrong labels
    contents: [robust_lm, label_errors]
  - title: Learn from several oracles
    contents:
      - oracle_fit
      - oracle_lm
      - oracle_gp
      - oracle_quality
      - consensus_labels
      - consensus_means
      - select_checks
      - oracle_agreement
      - plot.oracle_fit
  - title: Run a labelling campaign
    contents:
      - label_campaign
      - request_labels
      - write_label_sheets
      - record_labels
      - summary.label_campaign
  - title: Work with a fit
    contents:
      - labelwise_fit
      - predict.labelwise_fit
      - hatvalues.labelwise_linear
      - estfun.labelwise_linear
      - anova.labelwise_fit
      - simulate.labelwise_fit
      - tidy.labelwise_fit
      - labelwise_parsnip
  - title: Model and simulate labelling errors
    contents: [expected_error_rate, simulate_oracle]
  - title: Data
    contents: [redwine, housing, redshift]

articles:
  - title: Guides
    navbar: ~
    contents: [labelwise, curves, judges, marking, campaigns, measurements, how-it-works,
               extensions]
  - title: The papers' experiments
    navbar: The papers' experiments
    contents: [redwine, labelling-errors, housing]
