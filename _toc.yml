# Each chapter's number is in its title, so that JupyterLab shows it too.
format: jb-book
root: book/welcome
parts:
  - caption: "Part I: Point estimates"
    chapters:
      - file: book/point-estimates/01-why-it-matters
      - file: book/point-estimates/02-which-summary
      - file: book/point-estimates/03-summaries-and-forecasts
      - file: book/point-estimates/04-parameterization
      - file: book/point-estimates/05-diagnostics
      - file: book/point-estimates/06-check-your-understanding
  - caption: "Part II: Nonlinear forecasts"
    chapters:
      - file: book/nonlinear-forecasts/07-more-than-a-best-fit
      - file: book/nonlinear-forecasts/08-models-first
      - file: book/nonlinear-forecasts/09-average-of-predictions
      - file: book/nonlinear-forecasts/10-separate-regions
      - file: book/nonlinear-forecasts/11-future-measurement
      - file: book/nonlinear-forecasts/12-checks
      - file: book/nonlinear-forecasts/13-check-your-understanding
  - caption: "Part III: Real patients"
    chapters:
      - file: book/real-patients/14-continuous-posterior
      - file: book/real-patients/15-one-level-at-a-time
      - file: book/real-patients/16-do-forecasts-hold
      - file: book/real-patients/17-choosing-a-dose
      - file: book/real-patients/18-your-own-patient
      - file: book/real-patients/workbench
  - caption: "Part IV: Harder cases"
    chapters:
      - file: book/harder-cases/19-peaks-and-troughs
      - file: book/harder-cases/20-saturation
      - file: book/harder-cases/21-changing-patient
      - file: book/harder-cases/22-one-wrong-level
      - file: book/harder-cases/23-rival-explanations
  - caption: Reference
    chapters:
      - file: book/back-matter/which-method
      - file: book/back-matter/models
      - file: book/back-matter/glossary
      - file: book/back-matter/references
      - file: book/back-matter/api
