# Writes the files beside it, which tests/io/test_r.py reads: Rscript make.R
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
