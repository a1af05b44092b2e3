# Tables as R and its packages save them. The classes of bit64 and haven are set by hand.
here <- function(name) file.path(folder, name)
plain <- data.frame(
  id = 1:4, tau = c(0.125, NA, -Inf, 1 / 3), on = c(TRUE, NA, FALSE, TRUE),
  site = c("NULL", "NA", NA, "Z\u00fcrich \\? \"a\"\n"), arm = factor(c("b", "a", "b", "a"), c("b", "a"))
)
for (packing in c("gzip", "bzip2", "xz")) saveRDS(plain, here(paste0(packing, ".rds")), compress = packing)
saveRDS(plain, here("bare.rds"), compress = FALSE)
writeBin(serialize(plain, NULL, ascii = NA), here("ascii.rds"))
saveRDS(plain, here("version2.rds"), version = 2)
writeBin(serialize(plain, NULL, xdr = FALSE), here("native.rds"))
saveRDS(dplyr::group_by(plain, arm), here("grouped.rds"))
saveRDS(dplyr::rowwise(plain), here("rowwise.rds"))
saveRDS(data.table::setindex(data.table::as.data.table(plain), arm), here("data_table.rds"))
saveRDS(list(rows = plain, n = 4), here("in_a_list.rds"))
save(plain, file = here("fast.RData"), compress = "bzip2", compression_level = 1)

fit <- caret::train(mpg ~ wt, mtcars, method = "svmLinear", trControl = caret::trainControl("none"))
compiled <- compiler::cmpfun(function(x) if (x) sum(x) else list(x))
scope <- new.env()
scope$itself <- scope
account <- setRefClass("Account", fields = list(balance = "numeric"))$new(balance = 1)
long <- reformulate(paste0("x", 1:3000))
others <- list(sum, `if`, 1i, as.raw(1:3), expression(a + b), Matrix::Diagonal(2), globalenv())
everything <- c("fit", "compiled", "scope", "plain", "account", "long", "others")
save(list = everything, file = here("workspace.RData"))
save(list = everything, file = here("ascii.RData"), ascii = TRUE)

integer64 <- function(low, high) {
  bytes <- writeBin(as.integer(rbind(low, high)), raw(), endian = "little")
  structure(readBin(bytes, "double", length(low), endian = "little"), class = "integer64")
}
table_of <- function(...) structure(list(...), class = "data.frame", row.names = seq_along(..1))
saveRDS(table_of(
  whole = integer64(c(1, 2, 3e9 - 2^32, -5), c(0, 0, 0, -1)),
  gaps = integer64(c(1, 0, 7, -1), c(0, NA, 0, -1)),
  long = integer64(c(1, 0, 2, 3), c(2^28, NA, 2^28, 2^28)),
  asked = addNA(factor(c("yes", NA, "no", NA))),
  both = addNA(factor(c("NA", NA, "NA", NA))),
  written = as.character(c(1e5, 0.1 + 0.2, 123456, 1e-4)),
  latin = iconv(rep("\u00e9", 4), "UTF-8", "latin1"),
  scaled = scale(c(1, 1, 3, 3), scale = FALSE),
  day = data.table::as.IDate(c("2020-01-02", NA, "1950-01-01", "2020-01-02")),
  time = as.POSIXct("2020-07-01 12:30:00", "Europe/Rome") + c(0, 0, NA, 0)
), here("classes.rds"))

codes <- c(3, 1, 9, 2)
labels <- c(CN = 1, MCI = 2, AD = 3, refused = 9)
saveRDS(table_of(
  haven = structure(codes, labels = labels, na_values = 9, class = c("haven_labelled_spss", "haven_labelled")),
  older = structure(codes, labels = labels, na_range = c(8, Inf), class = c("labelled_spss", "labelled")),
  oldest = structure(codes, labels = labels, is_na = labels == 9, class = "labelled"),
  tagged = structure(c(3L, 1L, NA, 2L), labels = c(labels[1:3], refused = NA), class = "labelled")
), here("labelled.rds"))

saveRDS(fit, here("fit.rds"))
saveRDS(diag(2), here("matrix.rds"))
saveRDS(table_of(a = 1:2, b = list(1, 2:3)), here("list_column.rds"))
saveRDS(table_of(a = 1:2, b = diag(2)), here("matrix_column.rds"))
saveRDS(table_of(a = 1:2, b = c(1i, 2i)), here("complex_column.rds"))
