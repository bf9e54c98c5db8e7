# Runs R's C5.0 for rivals.py. Each line of jobs.csv names a fit, and gets a file of results.
library(C50)
setwd(commandArgs(trailingOnly = TRUE)[1])
jobs <- read.csv("jobs.csv", colClasses = c(sizes = "character", costs = "character"))
numbers <- function(text) as.numeric(strsplit(text, " ")[[1]])

read_rows <- function(file, sizes) {
  rows <- read.csv(file, colClasses = "numeric")
  for (i in which(sizes > 0)) {
    codes <- seq_len(max(sizes[i], 2)) - 1  # C5.0 refuses a feature with one value
    rows[[i]] <- factor(rows[[i]], codes, paste0("v", codes))
  }
  rows
}

for (index in seq_len(nrow(jobs))) {
  job <- jobs[index, ]
  sizes <- numbers(job$sizes)
  train <- read_rows(paste0("train", index, ".csv"), sizes)
  test <- read_rows(paste0("test", index, ".csv"), sizes)
  x <- train[-ncol(train)]
  y <- train[[ncol(train)]]
  costs <- NULL
  if (nzchar(job$costs)) {  # filled by column, which gives R's [predicted, true]
    costs <- matrix(numbers(job$costs), nlevels(y), dimnames = list(levels(y), levels(y)))
  }
  seconds <- Inf
  for (again in seq_len(job$repeats)) {
    start <- Sys.time()
    model <- C5.0(x, y, trials = job$trials, rules = job$rules == 1, costs = costs,
                  control = C5.0Control(winnow = job$winnow == 1))
    seconds <- min(seconds, as.numeric(Sys.time() - start, units = "secs"))
  }
  if (!nzchar(model$tree) && !nzchar(model$rules)) stop("job ", index, ": ", model$output)
  used <- vapply(names(x), function(name) grepl(paste0('att="', name, '"'), model$tree), TRUE)
  answers <- if (nrow(test)) as.integer(predict(model, test[names(x)])) - 1
  lines <- list(seconds, which(used) - 1, answers)
  writeLines(vapply(lines, paste, "", collapse = " "), paste0("result", index))
}
