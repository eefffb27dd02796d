# The papers' published figures, in percent, which reports show beside ours. A block holds for the cells that have its
# `shots`, `size` and `model`. One with `f1` has the F1 of each label.
pan_2:
  title: Pan et al., Table 2 (roberta-large)
  columns: [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 0
      rows:
        fever_para: [null, 72.81, 43.87, 20.83, 40.90, 22.09, 28.10, 9.05]
        fever_sent: [55.57, null, 62.11, 44.98, 48.70, 44.98, 56.15, 21.61]
        vitaminc: [52.04, 65.32, null, 42.32, 44.40, 44.14, 50.55, 21.97]
        climate_fever_para: [17.86, 20.04, 10.59, null, 42.02, 29.93, 31.62, 5.29]
        climate_fever_sent: [17.87, 24.47, 20.25, 54.59, null, 25.84, 39.39, 8.47]
        scifact_para: [23.96, 27.09, 28.37, 29.85, 28.63, null, 44.68, 6.78]
        scifact_sent: [16.86, 24.50, 29.22, 20.61, 32.50, 29.00, null, 4.49]
        pubhealth: [35.21, 34.41, 30.67, 34.12, 24.18, 40.34, 42.03, null]
    - shots: all
      rows:
        SELF: [85.58, 89.28, 86.76, 44.61, 62.54, 52.25, 54.27, 72.10]
pan_3:
  title: Pan et al., Table 3 (roberta-large)
  columns: [fever_para, fever_sent, vitaminc, foolmetwice, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth, covidfact_random, faviq]
  blocks:
    - shots: 0
      rows:
        fever_para: [null, 94.91, 71.56, 72.50, 77.40, 76.04, 72.29, 75.92, 44.75, 56.82, 55.09]
        fever_sent: [89.08, null, 79.79, 84.02, 74.71, 80.21, 75.12, 87.37, 58.25, 63.99, 61.64]
        vitaminc: [84.62, 94.46, null, 84.57, 62.80, 54.59, 62.37, 69.31, 55.32, 70.32, 62.98]
        foolmetwice: [82.58, 91.46, 78.56, null, 71.38, 78.24, 69.22, 84.19, 56.81, 58.68, 59.23]
        climate_fever_para: [33.37, 33.72, 52.56, 34.15, null, 56.66, 39.77, 40.89, 38.61, 25.50, 33.52]
        climate_fever_sent: [51.33, 62.00, 55.91, 50.69, 75.85, null, 66.72, 72.08, 55.54, 43.04, 36.53]
        scifact_para: [33.38, 33.57, 46.73, 34.42, 43.35, 49.23, null, 41.27, 38.69, 26.64, 33.69]
        scifact_sent: [33.40, 33.64, 36.91, 33.77, 42.63, 42.46, 44.02, null, 43.35, 26.64, 33.51]
        pubhealth: [65.68, 64.69, 53.57, 53.55, 53.92, 61.78, 68.75, 71.01, null, 40.95, 50.89]
        covidfact_random: [70.94, 76.16, 37.22, 63.02, 44.13, 51.71, 63.60, 76.29, 60.06, null, 46.93]
        faviq: [74.57, 73.80, 59.14, 59.67, 64.92, 60.49, 59.08, 52.64, 40.15, 50.25, null]
pan_5:
  title: Pan et al., Table 5 (roberta-large)
  columns: [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - f1: zero-shot
      rows:
        supports: [33.75, 42.52, 50.06, 34.14, 28.29, 34.33, 47.43, 20.96]
        refutes: [25.85, 28.24, 20.44, 24.09, 19.72, 15.35, 22.23, 4.54]
        not_enough_info: [34.41, 44.38, 25.96, 47.76, 64.00, 51.60, 55.70, 7.79]
    - f1: in-domain
      rows:
        supports: [87.05, 91.32, 94.44, 68.50, 62.27, 59.29, 61.87, 91.07]
        refutes: [85.89, 89.42, 89.42, 13.56, 46.40, 23.02, 18.49, 82.00]
        not_enough_info: [83.81, 87.10, 76.42, 51.76, 78.96, 74.44, 82.45, 43.24]
pan_6:
  title: Pan et al., Table 6 (roberta-large)
  columns: [climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 50
      rows:
        fever_para: [50.04, 45.99, 59.91, 68.18, 42.81]
        fever_sent: [55.13, 51.84, 66.12, 76.39, 40.90]
        vitaminc: [50.41, 49.80, 58.27, 68.59, 37.84]
        SELF: [22.74, 10.75, 17.24, 33.38, 43.62]
    - shots: all
      rows:
        SELF: [44.61, 62.54, 52.25, 54.27, 72.10]
pan_7:
  title: Pan et al., Table 7
  columns: [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 0
      model: google-bert/bert-base-uncased
      rows:
        fever_para: [null, 64.04, 33.82, 18.15, 29.71, 18.53, 18.19, 3.20]
        fever_sent: [66.97, null, 54.75, 35.39, 26.49, 39.27, 39.72, 25.95]
        vitaminc: [54.12, 63.28, null, 39.57, 34.93, 40.80, 45.51, 22.21]
    - shots: 0
      model: dmis-lab/biobert-base-cased-v1.2
      rows:
        fever_para: [null, 67.89, 42.41, 24.22, 38.94, 37.69, 35.85, 8.24]
        fever_sent: [57.18, null, 51.95, 40.58, 39.01, 36.83, 38.36, 37.61]
        vitaminc: [51.03, 60.34, null, 40.60, 39.72, 43.38, 50.71, 19.44]
    - shots: 0
      model: allenai/scibert_scivocab_uncased
      rows:
        fever_para: [null, 68.49, 39.73, 20.43, 33.84, 28.90, 35.53, 6.37]
        fever_sent: [52.95, null, 51.84, 35.50, 35.68, 34.24, 39.46, 36.46]
        vitaminc: [50.20, 58.74, null, 37.99, 38.79, 43.55, 45.69, 20.66]
pan_8:
  title: Pan et al., Table 8 (roberta-large)
  columns: [climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 0
      rows:
        FEVER-full: [44.98, 48.70, 44.98, 56.15, 21.61]
        FEVER-control: [37.14, 45.64, 32.42, 47.57, 20.69]
        BART-gen: [46.51, 51.67, 47.80, 54.63, 69.82]
    - shots: 50
      rows:
        FEVER-full: [55.13, 51.84, 66.12, 76.39, 40.90]
        FEVER-control: [37.17, 48.13, 62.72, 77.41, 47.03]
        BART-gen: [46.94, 52.80, 50.10, 59.00, 70.45]
pan_10:
  title: Pan et al., Tables 4 and 10 (roberta-large)
  columns: [fever_para, fever_sent, vitaminc, climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 0
      size: 800
      rows:
        fever_para: [null, 31.98, 27.58, 32.83, 25.22, 25.36, 30.72, 18.82]
        fever_sent: [16.68, null, 22.20, 21.78, 13.66, 20.01, 19.64, 24.57]
        vitaminc: [16.70, 16.93, null, 22.01, 13.78, 20.04, 20.04, 24.98]
        climate_fever_para: [17.15, 18.00, 27.51, null, 31.44, 17.24, 18.19, 5.04]
        climate_fever_sent: [16.63, 16.63, 8.36, 17.51, null, 17.24, 17.24, 2.51]
        scifact_para: [30.66, 30.66, 28.30, 33.46, 31.36, null, 42.40, 12.15]
        scifact_sent: [28.37, 27.43, 26.80, 27.93, 30.50, 24.51, null, 13.06]
        pubhealth: [26.77, 28.60, 26.69, 28.25, 18.04, 22.80, 22.22, null]
    - shots: all
      size: 800
      rows:
        SELF: [32.35, 16.68, 29.53, 36.12, 26.14, 53.33, 50.72, 52.05]
pan_11:
  title: Pan et al., Table 11
  columns: [climate_fever_para, climate_fever_sent, scifact_para, scifact_sent, pubhealth]
  blocks:
    - shots: 50
      model: google-bert/bert-base-uncased
      rows:
        fever_para: [41.24, 42.68, 42.74, 43.42, 15.57]
        fever_sent: [43.84, 45.09, 50.23, 55.65, 33.45]
        vitaminc: [45.94, 43.38, 57.25, 58.12, 33.69]
    - shots: 50
      model: dmis-lab/biobert-base-cased-v1.2
      rows:
        fever_para: [46.22, 43.06, 61.45, 59.19, 33.47]
        fever_sent: [47.64, 43.43, 48.59, 53.17, 39.44]
        vitaminc: [44.16, 40.48, 54.52, 61.62, 32.29]
    - shots: 50
      model: allenai/scibert_scivocab_uncased
      rows:
        fever_para: [47.92, 40.46, 53.12, 56.83, 34.39]
        fever_sent: [43.92, 40.94, 56.53, 60.49, 42.14]
        vitaminc: [46.23, 40.16, 60.95, 61.04, 37.37]
nkt_4:
  title: Feng et al., Table 4, whose dense retriever is DPR
  columns: [mnli_matched, fever_sent, pubhealth, mnli_mismatched, covidfact]
  blocks:
    - shots: 0
      rows:
        NKT+EL: [91.4, 88.5, 83.28, 90.4, 81.19]
        NKT+EL - N: [92.8, 84.1, 83.49, 91.8, 78.71]
        BERT+EL: [92.8, 84.3, 82.67, 90.0, 73.51]
        RoBERTa+EL: [92.1, 82.1, 83.79, 90.8, 67.33]
    - rows:
        Random: [0.2, 0.0, 0.1, 0.0, 0.74]
        Dense: [37.5, 55.3, 31.71, 35.7, 17.33]
nkt_5:
  title: Feng et al., Tables 3 and 5
  columns: [fever_sent, creak, covidfact]
  blocks:
    - shots: 0
      rows:
        NKT+CV - N: [89.47, 57.11, 48.02]
        NKT+CV: [89.15, 58.28, 45.3]
        NKT+CV + L - N: [87.65, 73.38, 54.7]
        NKT+CV + L: [89.1, 75.49, 50.99]
    - shots: all
      rows:
        NKT+CV - N: [87.62, 81.18, 78.47]
        NKT+CV: [86.86, 78.34, 79.46]
        NKT+CV + L - N: [88.1, 82.2, 80.7]
        NKT+CV + L: [86.63, 79.87, 79.46]
        BERT: [85.43, 49.6, 67.82]
        RoBERTa: [50.0, 49.6, 67.82]
        SELF: [85.91, 71.62, 68.06]
