# Writes the files beside it, which tests/data/test_r.py reads: Rscript make.R
counts <- matrix(c(5L, 0L, 2L, 1L, 7L, 0L, 3L, NA, 4L, 0L, 9L, 6L), nrow = 3,
                 dimnames = list(c("TP53", "MYC", "TNF\u03b1"), paste0("s", 1:4)))
status <- factor(c("case", "control", "case", "control"))
samples <- data.frame(status = rev(status), row.names = paste0("s", 4:1))
saveRDS(counts, "matrix.rds")
halved <- function(x) x / 2
save(counts, halved, samples, file = "study.RData")
saveRDS(list(x = unname(counts), y = status), "list.rds")
saveRDS(Matrix::Matrix(replace(counts, is.na(counts), 0), sparse = TRUE), "sparse.rds")

frame <- data.frame(
  level = c(1.5, NA, 2.5, 0.5), cells = c(4L, 8L, NA, 4L), smoker = c(TRUE, NA, FALSE, FALSE),
  seen = as.Date("2020-01-02") + 0:3, status = factor(c("case", "control", "case", NA)),
  row.names = paste0("s", 1:4)
)
frame$spectrum <- I(matrix(1:8 / 4, 4, dimnames = list(NULL, c("900", "902"))))
saveRDS(frame, "frame.rds", compress = "xz")
tibble <- data.frame(level = c(1.5, 2.5, 0.5), status = c("case", NA, "control"))
class(tibble) <- c("tbl_df", "tbl", "data.frame")
save(tibble, file = "tibble.rda")
saveRDS(data.frame(a = 1:2, a = 3:4, check.names = FALSE), "repeats.rds")
saveRDS(letters, "letters.rds")

shuffled <- c(s2 = "control", s1 = "case", s3 = "case", s4 = "control")
study <- list(counts = counts, class = shuffled, kind = factor(shuffled),
              dose = c(s4 = 4, s3 = 3, s1 = 1), other = c(a = 1, b = 2, c = 1, d = 2))
save(study, file = "named.rda")

suppressMessages({library(SummarizedExperiment); library(phyloseq)})
about <- data.frame(status = status, row.names = colnames(counts))
genes <- data.frame(symbol = c("a", "b", "c"), row.names = rownames(counts))
experiment <- SummarizedExperiment(list(logged = log1p(counts), counts = counts), genes, colData = about)
metadata(experiment) <- list(design = ~status, fit = halved)
save(experiment, file = "experiment.rda", compress = "xz")
ranges <- GRanges("chr1", IRanges(1:3, 9, names = rownames(counts)), symbol = genes$symbol)
sparse <- Matrix::Matrix(unname(replace(counts, is.na(counts), 0)), sparse = TRUE)
saveRDS(SummarizedExperiment(sparse, rowRanges = ranges, colData = about), "ranged.rds", compress = "xz")
saveRDS(ExpressionSet(counts, AnnotatedDataFrame(about), AnnotatedDataFrame(genes)), "eset.rds", compress = "xz")
taxa <- tax_table(matrix(c("a", "b", "c", NA, NA, NA), 3, dimnames = list(rownames(counts), NULL)))
saveRDS(phyloseq(otu_table(t(counts), taxa_are_rows = FALSE), sample_data(samples), taxa), "phyloseq.rds", compress = "xz")
saveRDS(list(gene = as.data.frame(t(counts)), class = status), "frame-and-labels.rds")
eset <- ExpressionSet(counts, AnnotatedDataFrame(about), AnnotatedDataFrame(genes))
eset@assayData <- list2env(list(exprs = counts), new.env(hash = FALSE, parent = emptyenv()))
saveRDS(eset, "unhashed.rds", compress = "xz")
saveRDS(SummarizedExperiment(list(as.data.frame(counts)), genes, colData = about), "frame-assay.rds", compress = "xz")
frame <- data.frame(sample = paste0("s", 1:4), TP53 = c(5, 1, 3, 0), MYC = c(0, 7, 2, 9))
shuffled <- c(s2 = "control", s4 = "control", s1 = "case", s3 = "case")
saveRDS(list(frame = frame, class = shuffled), "id-column.rds")
