# Sourced from the checkout. The demo has a home of its own, whatever the shell or a .env file says.
mkdir -p demo
cd demo
for name in $(env | sed -n 's/^\(DATA_PLATFORM_[A-Z_]*\)=.*/\1/p'); do unset "$name"; done

months_before_last() {
    python -c "from data_platform.months import *; print(add_months(last_ended_month(), -$1))"
}

# Partitions start where the samples do, so that every partition has data.
[ -s first_month ] || months_before_last 5 >first_month
last_month=$(months_before_last 0)
export DATA_PLATFORM_HOME="$PWD" DATA_PLATFORM_FIRST_MONTH="$(cat first_month)"

land_samples() {
    data-platform sample --from "$DATA_PLATFORM_FIRST_MONTH" --to "$last_month"
    echo "$last_month" >last_month
}
