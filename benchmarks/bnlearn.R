# Times bnlearn's samplers: Rscript bnlearn.R NETWORK.bif CASES.json. Prints JSON.
# Only the sampling is timed, not the counting of its draws.
suppressMessages({library(bnlearn); library(jsonlite)})
arguments <- commandArgs(trailingOnly = TRUE)
network <- read.bif(arguments[1])
given <- fromJSON(arguments[2], simplifyVector = FALSE)
set.seed(1)

draw <- function(method, evidence, count) {
  targets <- setdiff(nodes(network), names(evidence))
  start <- Sys.time()
  draws <- if (method == "forward") {
    rbn(network, count)
  } else if (method == "likelihood_weighting") {
    # It stops with an error if no draw has any weight, which is after it has made them all.
    try(cpdist(network, nodes = targets, evidence = evidence, method = "lw", n = count), silent = TRUE)
  } else {
    condition <- paste0("(`", names(evidence), "` == '", unlist(evidence), "')", collapse = " & ")
    eval(bquote(cpdist(network, nodes = .(targets), evidence = .(str2lang(condition)), method = "ls", n = .(count))))
  }
  list(draws = draws, seconds = as.numeric(Sys.time() - start, units = "secs"))
}

rate <- function(method) {
  count <- given$draws
  seconds <- sapply(given$cases, function(case) draw(method, case$evidence, count)$seconds)
  count / mean(seconds)
}

seconds_to_accuracy <- function(case) {
  count <- given$first_draws
  repeat {
    run <- draw("likelihood_weighting", case$evidence, count)
    weights <- attr(run$draws, "weights")
    errors <- if (is.null(weights)) 1 else sapply(names(case$marginals), function(name) {
      exact <- unlist(case$marginals[[name]])
      max(abs(tapply(weights, run$draws[[name]], sum, default = 0)[names(exact)] / sum(weights) - exact))
    })
    reached <- isTRUE(max(errors) <= given$accuracy)
    if (reached || run$seconds > given$patience) return(list(seconds = run$seconds, reached = reached))
    count <- 2 * count
  }
}

invisible(draw("forward", list(), 1000))
answer <- if (given$task == "rates") {
  sapply(c("forward", "rejection", "likelihood_weighting"), rate, simplify = FALSE)
} else {
  lapply(given$cases, seconds_to_accuracy)
}
cat(toJSON(answer, auto_unbox = TRUE, digits = NA))
