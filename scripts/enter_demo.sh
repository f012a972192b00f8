# Sourced from the checkout. The demo has a home of its own, whatever the shell or a .env file says.
mkdir -p demo
cd demo
for name in $(env | sed -n 's/^\(DATA_PLATFORM_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done
if [ ! -f first_month ]; then
    python -c "from data_platform.months import *; print(add_months(last_ended_month(), -5))" >first_month
fi
export DATA_PLATFORM_HOME="$PWD" DATA_PLATFORM_FIRST_MONTH="$(cat first_month)"
