FROM node:26-slim AS viewer
WORKDIR /source/viewer
COPY viewer/package.json viewer/package-lock.json ./
RUN npm ci --no-audit --no-fund
COPY viewer .
RUN npm run build

FROM python:3.14-slim AS package
WORKDIR /source
COPY . .
COPY --from=viewer /source/services/gateway/enders_gateway/api/bundle services/gateway/enders_gateway/api/bundle
RUN python -m venv /opt/enders && /opt/enders/bin/pip install --no-cache-dir --constraint requirements.txt ".[a2a,apify]"

FROM python:3.14-slim
COPY --from=package /opt/enders /opt/enders
RUN useradd --uid 10001 --no-create-home --home-dir /data enders && install -d -o enders -g enders /data
ENV PATH=/opt/enders/bin:$PATH ENDERS_HOME=/data/home
USER 10001
WORKDIR /data
# Apify cannot give a container a command, only variables.
CMD ["sh", "-c", "exec enders ${ENDERS_COMMAND:---help}"]
