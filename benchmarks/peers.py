"""Other tools, each given the network's exact numbers and asked in its quickest way."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import bayesian
import pyagrum

pyagrum.setNumberOfThreads(1)

AGRUM_ENGINES = {
    "pyAgrum lazy": pyagrum.LazyPropagation,
    "pyAgrum Shafer-Shenoy": pyagrum.ShaferShenoyInference,
    "pyAgrum elimination": pyagrum.VariableElimination,
}


def run_r(script, files):
    """What the script prints, as JSON. It gets the paths of the files, which are given by name and content."""
    rscript = os.environ.get("BAYESD_RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("This suite needs R with bnlearn and jsonlite. Set BAYESD_RSCRIPT to its Rscript.")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        command = [rscript, Path(__file__).with_name(script), *(Path(folder, name) for name in files)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def agrum_network(network):
    domain, built = network.domain, pyagrum.BayesNet()
    for name, states in zip(domain.names, domain.states):
        built.add(pyagrum.LabelizedVariable(name, name, list(states)))
    for variable, parents in enumerate(network.parents):
        for parent in reversed(parents):  # pyAgrum's first parent changes fastest
            built.addArc(parent, variable)
        built.cpt(variable).fillWith(network.tables[variable].ravel().tolist())
    return built


def agrum_marginals(engine, names, evidence):
    engine.setEvidence(evidence)
    engine.makeInference()
    return {name: engine.posterior(name).tolist() for name in names if name not in evidence}


def agrum_all_marginals(network, engine_type):
    engine = engine_type(agrum_network(network))
    return lambda case: agrum_marginals(engine, network.domain.names, case[0])


def agrum_one_target(network, engine_type):
    engine = engine_type(agrum_network(network))

    def answer(case):
        evidence, target = case
        engine.setTargets({target})
        return agrum_marginals(engine, [target], evidence)

    return answer


def cpp_all_marginals(network):
    domain = network.domain
    variables = [
        bayesian.Variable(index, name, domain.sizes[index]) for index, name in enumerate(domain.names)
    ]
    factors = [
        bayesian.Potential([variables[member] for member in (*parents, variable)], table.ravel().tolist())
        for variable, (parents, table) in enumerate(zip(network.parents, network.tables))
    ]
    tree = bayesian.JunctionTree(factors)
    by_name = dict(zip(domain.names, variables))
    states = {
        name: {state: at for at, state in enumerate(own)} for name, own in zip(domain.names, domain.states)
    }

    def answer(case):
        evidence = case[0]
        tree.set_evidence({by_name[name]: states[name][state] for name, state in evidence.items()})
        return {
            name: tree.marginal([v]).probabilities() for name, v in by_name.items() if name not in evidence
        }

    return answer
