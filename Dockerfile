FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/ratchet \
    && /opt/ratchet/bin/pip install --no-cache-dir --constraint constraints.txt '.[local,postgres,slack]'

FROM python:3.11-slim
RUN useradd --create-home --uid 1000 ratchet && install -d -o ratchet -m 700 /data
COPY --from=build /opt/ratchet /opt/ratchet
ENV PATH=/opt/ratchet/bin:$PATH RATCHET_HOME=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER ratchet
WORKDIR /home/ratchet
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s --timeout=10s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["ratchet"]
CMD ["serve", "--host", "0.0.0.0"]
