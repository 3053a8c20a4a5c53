"""The usual Flask, Celery and Redis app, as the guides to each would have it. STOCK_REDIS_URL names its Redis."""

import functools
import os

from celery import Celery
from celery.result import AsyncResult
from flask import Flask, request

URL = os.environ["STOCK_REDIS_URL"]

app = Flask("stock")
celery = Celery("stock", broker=URL, backend=URL)


@functools.cache
def _alarm():
    from pgmpy.inference import VariableElimination
    from pgmpy.readwrite import BIFReader

    from benchmarks import networks

    return VariableElimination(BIFReader(string=networks.bif("alarm").decode()).get_model())


@celery.task(name="echo")
def echo(value):
    return value


@celery.task(name="marginals")
def marginals(evidence):
    names = [name for name in _alarm().variables if name not in evidence]
    return {name: _alarm().query([name], evidence, show_progress=False).values.tolist() for name in names}


@app.post("/jobs/<name>")
def submit(name):
    return {"id": celery.tasks[name].delay(request.json).id}, 202


@app.get("/jobs/<job_id>")
def poll(job_id):
    job = AsyncResult(job_id, app=celery)
    return {"status": "succeeded", "result": job.result} if job.ready() else {"status": "queued"}
