# Times bnlearn's learners under BDeu: Rscript bnlearn_learning.R DATA.csv TASK.json. Prints JSON.
suppressMessages({library(bnlearn); library(jsonlite)})
arguments <- commandArgs(trailingOnly = TRUE)
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE, na.strings = "")
task <- fromJSON(arguments[2])
set.seed(1)

start <- Sys.time()
edges <- suppressWarnings(if (task$name == "tabu") {
  unname(arcs(tabu(data, score = "bde", iss = 1)))
} else if (task$name == "structural.em") {
  unname(arcs(structural.em(data, maximize.args = list(score = "bde", iss = 1), fit = "bayes", fit.args = list(iss = 1))))
} else {
  strengths <- boot.strength(data, R = task$climbs, algorithm = "hc", algorithm.args = list(score = "bde", iss = 1))
  with(strengths, data.frame(from, to, probability = strength * direction)[strength > 0, ])
})
cat(toJSON(list(seconds = as.numeric(Sys.time() - start, units = "secs"), edges = edges), auto_unbox = TRUE, digits = NA))
