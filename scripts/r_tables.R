# Writes config/r/packages.txt from the R installations whose Rscript is named. Run it from the project's root.
#
#   Rscript scripts/r_tables.R Rscript /opt/R-4.6/bin/Rscript

packages <- c(
  "base", "stats", "utils", "methods", "graphics", "grDevices", "grid", "parallel", "splines", "stats4", "tools",
  "compiler", "MASS", "Matrix", "lattice", "mgcv", "nlme", "survival", "R6", "data.table", "dplyr", "forcats", "ggplot2",
  "glue", "jsonlite", "lubridate", "magrittr", "purrr", "readr", "rlang", "shiny", "stringi", "stringr", "testthat",
  "tibble", "tidyr"
)
tidyverse <- c("dplyr", "forcats", "ggplot2", "lubridate", "purrr", "readr", "stringr", "tibble", "tidyr")
# Functions that exist only on Windows.
windows <- list(
  base = c("shell", "shell.exec", "Sys.junction"),
  utils = c("choose.dir", "choose.files", "readClipboard", "writeClipboard", "readRegistry", "shortPathName",
            "winDialog", "winProgressBar", "setWinProgressBar", "win.version"),
  grDevices = c("windows", "windowsFont", "windowsFonts", "win.graph", "win.metafile", "bringToTop")
)

reflect <- function(packages) {
  cat("version\t", as.character(getRversion()), "\n", sep = "")
  for (package in Filter(function(package) requireNamespace(package, quietly = TRUE), packages)) {
    cat(paste(package, getNamespaceExports(package), sep = "\t"), sep = "\n")
  }
}
script <- tempfile()
writeLines(c("(", deparse(reflect), ")(", deparse(packages), ")"), script)
rows <- strsplit(unlist(lapply(commandArgs(TRUE), system2, script, stdout = TRUE)), "\t")
found <- split(vapply(rows, `[`, "", 2), vapply(rows, `[`, "", 1))
found$tidyverse <- unlist(found[tidyverse])

lines <- vapply(sort(c(packages, "tidyverse"), method = "radix"), function(package) {
  names <- grep("^[A-Za-z.][A-Za-z0-9._]*$|^[^ A-Za-z.]", c(found[[package]], windows[[package]]), value = TRUE)
  names <- unique(names[!startsWith(names, ".__") & !grepl(" ", names)])
  paste0(package, "\t", paste(sort(names, method = "radix"), collapse = " "))
}, "")
origin <- paste0("Made by scripts/r_tables.R from R ", paste(found$version, collapse = ", "), ".")
writeLines(c(origin, lines), "config/r/packages.txt")
