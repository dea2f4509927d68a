ARG BASE=python:3.12-slim
FROM ${BASE}

COPY requirements.txt /src/
RUN python3 -m venv /opt/evalcore && /opt/evalcore/bin/pip install --no-cache-dir -r /src/requirements.txt
COPY . /src
RUN /opt/evalcore/bin/pip install --no-cache-dir --no-deps /src && rm -r /src \
    && useradd --uid 10001 --create-home evalcore && install -d -o evalcore -m 700 /data

USER evalcore
WORKDIR /home/evalcore
ENV PATH=/opt/evalcore/bin:$PATH EVALCORE_DATA=/data
VOLUME /data
EXPOSE 8501
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s CMD ["python", "-c", "import os, urllib.parse as p, urllib.request as r; r.urlopen('http://127.0.0.1:8501' + p.urlsplit(os.environ.get('EVALCORE_PUBLIC_URL', '')).path.rstrip('/') + '/_stcore/health', timeout=4)"]
CMD ["evalcore", "app", "--host", "0.0.0.0", "--no-browser"]
