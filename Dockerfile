FROM python:3.11-slim AS build
WORKDIR /source
RUN python -m venv /opt/studio
COPY . .
RUN /opt/studio/bin/pip install --no-cache-dir --constraint constraints.txt '.[encoder]'

FROM python:3.11-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home studio && install -d -o studio -g studio /data /passwords
COPY --from=build /opt/studio /opt/studio
COPY deploy/make-passwords /usr/local/bin/
ENV PATH=/opt/studio/bin:$PATH SWARMSTUDIO_DATA=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /home/studio
VOLUME /data
EXPOSE 8000
CMD ["swarmstudio", "start", "--host", "0.0.0.0", "--port", "8000", "--no-browser"]
